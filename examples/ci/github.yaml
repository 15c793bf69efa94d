# For .github/workflows/. A pull request gets the plan as a comment, and a push to main deploys.
# DAVIT_IMAGE is where you have davit's image, as after: skopeo copy oci-archive:davit-oci.tar docker://REGISTRY/davit:0.3.0
# Each secret holds a whole kubeconfig. The preview's can be that of an account from: davit rbac --for preview
name: shop
on:
  pull_request:
  push:
    branches: [main]
jobs:
  preview:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    container: ${{ vars.DAVIT_IMAGE }}
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - name: Plan
        env:
          KAPP_KUBECONFIG_YAML: ${{ secrets.PREVIEW_KUBECONFIG }}
        run: davit diff -a shop -n shop --chart chart/ -o markdown > plan.md
      - name: Comment, also when the plan has errors
        if: ${{ !cancelled() }}
        uses: actions/github-script@v7
        with:
          script: |
            const body = require('fs').readFileSync('plan.md', 'utf8')
            await github.rest.issues.createComment({...context.repo, issue_number: context.issue.number, body})
  deploy:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    container: ${{ vars.DAVIT_IMAGE }}
    concurrency: shop
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
      - name: Deploy
        env:
          KAPP_KUBECONFIG_YAML: ${{ secrets.DEPLOY_KUBECONFIG }}
        run: |
          davit deploy -a shop -n shop --chart chart/ --yes --message "$GITHUB_SHA" --lock-timeout 10m --rollback-on-failure
          davit test -a shop -n shop
