# For .github/workflows/. A pull request gets the plan as a comment, and a push to main goes to staging and then to prod.
# DAVIT_IMAGE is where you have davit's image, as after: skopeo copy oci-archive:davit-oci.tar docker://REGISTRY/davit:0.4.0
# The secret holds a kubeconfig with the contexts of both targets. A pull request needs none.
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
        with:
          fetch-depth: 0
      - name: Plan
        run: davit diff -s stack.yaml --base "origin/$GITHUB_BASE_REF" -o markdown > plan.md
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
          davit deploy -s stack.yaml --target staging --yes --message "$GITHUB_SHA" --lock-timeout 10m
          davit test -s stack.yaml --target staging
          davit deploy -s stack.yaml --target prod --yes --message "$GITHUB_SHA" --lock-timeout 10m --fail-on data-loss
