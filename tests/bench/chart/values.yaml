image: service:1
podAnnotations: {}
workers: [web, jobs]
settings: {level: info, region: north}
