# Makes, merges, packs, clones and checks a repository. Its hashes depend on every byte.
set -euo pipefail
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
export GIT_{AUTHOR,COMMITTER}_{NAME=Tester,EMAIL=tester@example.org,DATE='1000000000 +0000'}
git init -q -b main origin
cd origin
for file in {1..20}; do printf '%s\n' "$file"-{1..500} >"$file.txt"; done
git add .
git commit -qm first
git checkout -qb side
echo side >>1.txt
git commit -qam side
git checkout -q main
echo main >>2.txt
git commit -qam main
git merge -q --no-edit side
git -c pack.threads=2 repack -adq
git clone -q --no-local . ../copy
git -C ../copy fsck
git -C ../copy log --graph --stat
git grep --threads 2 -c -e -499
