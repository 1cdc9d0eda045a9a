# One image for the Flex Template's launcher and for the workers. From the top of the repository:
#   docker build --platform linux/amd64 --file deploy/dataflow/Dockerfile --tag IMAGE .
ARG BEAM_VERSION=2.79.0
ARG LAUNCHER_TAG=20230622_RC00

FROM apache/beam_python3.11_sdk:${BEAM_VERSION} AS beam
FROM gcr.io/dataflow-templates-base/python311-template-launcher-base:${LAUNCHER_TAG} AS launcher

FROM python:3.11-slim
ARG BEAM_VERSION
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/

COPY pyproject.toml README.md /source/
COPY pipeline /source/pipeline
COPY transforms /source/transforms
# pip compiles bytecode as it installs, but the base image ships the standard library without any.
RUN pip install --no-cache-dir "/source[gcp,delta,iceberg]" "apache-beam==${BEAM_VERSION}" \
    && rm -r /source \
    && python -m compileall -q -x '/(site-packages|tests?)/' /usr/local/lib/python3.11

# Numba keeps machine code for one kind of CPU. Workers' CPUs differ from the builder's and from
# each other, so all use the generic kind, and the demo fills the cache for it.
ENV NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/var/cache/docscore
RUN docscore demo --output /tmp/demo && rm -r /tmp/demo && chmod -R a+rwX "$NUMBA_CACHE_DIR"

COPY deploy/dataflow/launcher.py deploy/dataflow/metadata.json /template/
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/template/launcher.py RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1
ENTRYPOINT ["/opt/apache/beam/boot"]
