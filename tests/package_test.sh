#!/usr/bin/env bash
# Packs a build folder, and uses the program from the .deb, outside the checkout, as a kubectl plugin too.
set -euo pipefail
# shellcheck source=tests/scratch.sh
source tests/scratch.sh

cpack --config "$1/CPackConfig.cmake" -B packages >/dev/null
tar -tf packages/davit-*.tar.gz | grep -c '/bin/davit$'
depends=$(dpkg-deb --field packages/davit_*.deb Depends)
for library in libcurl libfmt libre2 libssl libyaml-0 libyaml-cpp zlib; do grep -q "$library" <<<"$depends"; done
dpkg-deb --extract packages/davit_*.deb root
ls root/usr/share/{man/man1/davit.1,bash-completion/completions/davit,zsh/vendor-completions/_davit} \
  root/usr/share/fish/vendor_completions.d/davit.fish

python3 "$source/tests/cluster/cluster.py" start cluster
export HOME=$scratch KUBECONFIG=$scratch/cluster/kubeconfig PATH=$scratch/root/usr/bin:$scratch/cluster:$PATH
cp -r "$source/examples/shop" shop
image() { kubectl get deployment web -n shop -o 'jsonpath={..image}'; }

davit deploy -a shop -n shop -f shop --yes
sed -i s/web:1.4/web:1.5/ shop/web.yaml
kubectl davit diff -a shop -n shop -f shop --out shop.plan | grep -F 'web:1.4 -> web:1.5'
davit deploy --plan shop.plan
[[ $(image) == web:1.5 ]]
davit rollback -a shop -n shop --yes
[[ $(image) == web:1.4 ]]
davit delete -a shop -n shop --yes
[[ -z $(kubectl get namespace shop --ignore-not-found) ]]
