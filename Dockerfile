# Any Debian image with Python 3.11 or later as `python`, its venv module and libstdc++ will do.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS source
COPY LICENSE README.md pyproject.toml docker/health.py docker/keys.py /source/
COPY protocol /source/protocol
COPY robots /source/robots
COPY services /source/services

FROM ${BASE_IMAGE}
# A new volume takes the owner of the folder that it is mounted on.
RUN echo 'wayout:x:10001:10001::/home/wayout:/bin/sh' >> /etc/passwd \
    && echo 'wayout:x:10001:' >> /etc/group \
    && install --directory --owner wayout --group wayout /home/wayout /runs /q \
    && install --directory --owner wayout --group wayout --mode 700 /keys /key \
        /handout/monitor /handout/environment /handout/agent /handout/operator /handout/sim
# Kernels are compiled for no processor in particular, since the image may run on another than built it.
ENV PATH=/opt/wayout/bin:$PATH NUMBA_CACHE_DIR=/var/cache/wayout NUMBA_CPU_NAME=generic PYTHONUNBUFFERED=1
WORKDIR /home/wayout
ENTRYPOINT ["wayout"]
CMD ["--help"]

ARG EXTRAS=maps
COPY pyproject.toml constraints.txt docker/requirements.py /source/
# With wheels in this folder, the build uses those alone and needs no network.
COPY docker/wheels /wheels
# pip would compile on one core, and the libraries' own tests too.
RUN cd /source \
    && python -m venv /opt/wayout \
    && python requirements.py "$EXTRAS" > requirements.txt \
    && if ls /wheels/*.whl > /dev/null 2>&1; then export PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels; fi \
    && /opt/wayout/bin/pip install --no-cache-dir --no-compile --constraint constraints.txt --requirement requirements.txt \
    && python -m compileall -q -j 0 -x /tests/ /opt/wayout/lib

COPY --from=source /source /source
# Numba's cache holds only while each source keeps its exact time, and image layers drop fractions of a second.
# It is read only by a user who could also write it.
RUN pip install --no-cache-dir --no-index --no-deps --no-build-isolation --no-compile /source \
    && find /opt/wayout/lib/*/site-packages/wayout* -name '*.py' -exec touch --date=@1700000000 {} + \
    && python -m compileall -q /opt/wayout/lib/*/site-packages/wayout* \
    && wayout run --learner classic --json && wayout run --learner sweep --json && rm -r runs \
    && chown -R wayout:wayout "$NUMBA_CACHE_DIR"
USER wayout
