#!/usr/bin/env bash
# The end of `make demo`: installs the quickstart into a lasting test cluster.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$(hack/tools.sh)
KUBECONFIG=$(bin/testcluster up)
export KUBECONFIG

bin/installer init -f examples/quickstart || {
  echo "The cluster still runs: KUBECONFIG=$KUBECONFIG. To stop it: make demo-down" >&2
  exit 1
}

cat <<TEXT

Look around:
  export KUBECONFIG="$KUBECONFIG" PATH="$tools:\$PATH"
  bin/installer status --name quickstart
  kubectl -n quickstart get pods,pvc,widgets
  kubectl get greetings                                  # answered by the aggregated API
  kubectl apply -f examples/quickstart/bad-widget.yaml   # refused by the webhook

Remove the installation:  bin/installer deinit --name quickstart
Stop the cluster:         make demo-down
TEXT
