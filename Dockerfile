# Never built: no Docker engine was at hand. docs/server.md says what was checked.
FROM python:3.11-slim AS build
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN python -m venv /opt/stet && /opt/stet/bin/pip install --no-cache-dir "/source[mcp,postgres]"

FROM python:3.11-slim
COPY --from=build /opt/stet /opt/stet
RUN useradd --system --uid 10001 --home-dir /data stet && install -d -o stet -m 0700 /data
USER 10001
ENV PATH=/opt/stet/bin:$PATH STET_HOME=/data HF_HOME=/data/models
WORKDIR /data
VOLUME /data
EXPOSE 7838
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 7838); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["stet"]
CMD ["serve", "--host", "0.0.0.0"]
