# For .gitlab-ci.yml. The first job shows and saves a plan; the second applies exactly that, when someone starts it.
# DEPLOY_IMAGE is an image with davit and kustomize. KUBECONFIG is a CI/CD variable of the type File.
stages: [preview, deploy]

default:
  image: $DEPLOY_IMAGE

preview:
  stage: preview
  script:
    - set -o pipefail
    - kustomize build overlays/production | davit diff -a shop -n shop -f - --out shop.plan --color always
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
