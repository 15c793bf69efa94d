# For .gitlab-ci.yml. The first job shows and saves a plan; the second applies exactly that, when someone starts it.
# DAVIT_IMAGE is where you have davit's image, as after: skopeo copy oci-archive:davit-oci.tar docker://REGISTRY/davit:0.4.0
# KUBECONFIG is a CI/CD variable of the type File.
stages: [preview, deploy]

default:
  image: $DAVIT_IMAGE

preview:
  stage: preview
  script:
    - davit diff -a shop -n shop -k overlays/production --out shop.plan --color always
  artifacts:
    paths: [shop.plan]
    access: none # The plan holds the values of Secrets, so it is not offered for download.
    expire_in: 1 day

deploy:
  stage: deploy
  needs: [preview]
  resource_group: shop
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
  script:
    - davit deploy --plan shop.plan --message "$CI_COMMIT_SHA" --rollback-on-failure
