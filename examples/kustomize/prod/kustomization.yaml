resources: [../base]
replicas:
- {name: worker, count: 3}
configMapGenerator:
- name: worker
  behavior: merge
  literals: [QUEUE=orders]
