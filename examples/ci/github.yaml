# For .github/workflows/. A pull request gets the plan as a comment, and a push to main deploys.
# DEPLOY_IMAGE is an image with davit, helm and gh. Each secret holds a whole kubeconfig; the preview's is read-only.
name: shop
on:
  pull_request:
  push:
    branches: [main]
defaults:
  run:
    shell: bash # This turns on pipefail, so a chart that fails to render fails the step.
jobs:
  preview:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    container: ${{ vars.DEPLOY_IMAGE }}
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - name: Plan
        env:
          KAPP_KUBECONFIG_YAML: ${{ secrets.PREVIEW_KUBECONFIG }}
        run: helm template shop chart/ -n shop --include-crds | davit diff -a shop -n shop -f - -o markdown > plan.md
      - name: Comment, also when the plan has errors
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file plan.md
  deploy:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    container: ${{ vars.DEPLOY_IMAGE }}
    concurrency: shop
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
      - name: Deploy
        env:
          KAPP_KUBECONFIG_YAML: ${{ secrets.DEPLOY_KUBECONFIG }}
        run: |
          helm template shop chart/ -n shop --include-crds |
            davit deploy -a shop -n shop -f - --yes --message "$GITHUB_SHA" --lock-timeout 10m --rollback-on-failure
