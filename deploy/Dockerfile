# Every stage, the orchestrator and the crowd job, with the default pack. From the root of the checkout:
#   docker build -f deploy/Dockerfile -t headsmith:0.1.0 .
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/headsmith && /opt/headsmith/bin/pip install --no-cache-dir "/source[usd]"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/headsmith /opt/headsmith
ENV PATH=/opt/headsmith/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /tmp
EXPOSE 50051 9464
ENTRYPOINT ["headsmith"]
# This refuses to start without TLS and a token, unless they are waived.
CMD ["serve", "--host=0.0.0.0"]
