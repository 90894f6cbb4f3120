# shellcheck shell=sh
# A claude that does the one task of .ci/check-windows.
if [ "$1" = --version ]; then
  echo '2.1.277 (Claude Code)'
  exit
fi
touch made
echo '{"type":"system","subtype":"init","session_id":"one"}'
echo '{"type":"result","subtype":"success","result":"<promise>DONE</promise>","total_cost_usd":0}'
