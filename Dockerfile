ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
RUN python3 -m venv /opt/voxage
# The locked dependencies get a layer of their own, so a change of code rebuilds in seconds.
COPY requirements/run.txt /tmp/run.txt
RUN /opt/voxage/bin/pip install --no-cache-dir --no-deps -r /tmp/run.txt
COPY . /tmp/source
RUN /opt/voxage/bin/pip install --no-cache-dir --no-deps /tmp/source

FROM ${BASE}
COPY --from=build /opt/voxage /opt/voxage
RUN useradd --uid 10001 --create-home voxage && install -d -o voxage -g voxage -m 700 /data
ENV PATH=/opt/voxage/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    VOXAGE_HOME=/data \
    HF_HOME=/data/cache/huggingface
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python3", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["voxage", "serve", "--host", "0.0.0.0", "--port", "8000"]
