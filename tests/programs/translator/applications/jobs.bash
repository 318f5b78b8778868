# Pipelines, subshells, traps, jobs and coprocesses.
set -euo pipefail
trap 'echo leaving' EXIT
trap 'echo signalled' USR1

declare -A lengths
for ((n = 1; n <= 100; n++)); do
  for ((value = n, steps = 0; value > 1; steps++)); do ((value = value % 2 ? 3 * value + 1 : value / 2)); done
  lengths[$steps]+=" $n"
done
for steps in "${!lengths[@]}"; do echo "$steps:${lengths[$steps]}"; done | sort -n | tail -3

diff <(seq 5) <(seq 2 6) || echo "differ: $?"
yes | head -2 || echo "pipe: ${PIPESTATUS[*]}"
kill -USR1 $$
(exit 7) || echo "subshell: $?"
./missing 2>/dev/null || echo "missing: $?"

coproc doubler { while read -r number; do echo $((2 * number)); done; }
echo 21 >&"${doubler[1]}"
read -r -u "${doubler[0]}" answer
echo "$answer $(tr a-z A-Z <<<substituted)"
job=$doubler_PID
kill "$job"
wait "$job" || echo "killed: $?"
