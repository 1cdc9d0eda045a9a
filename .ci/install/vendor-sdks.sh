#!/usr/bin/env bash
# The vendors' SDKs, whose models the importers are checked against, in an environment of their own.
set -euo pipefail
target=${DOCSCORE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/docscore-tools}/vendor-sdks
uv venv --quiet --no-config --no-project --allow-existing --python 3.11 "$target"
uv pip install --quiet --no-config --python "$target" \
  google-cloud-documentai==3.16.0 botocore==1.45.11 azure-ai-documentintelligence==1.0.2 \
  azure-ai-formrecognizer==3.3.3 azure-ai-textanalytics==5.4.0 label-studio-sdk==2.1.6
