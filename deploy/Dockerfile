# Build from the project's root: docker build -f deploy/Dockerfile -t stream-eval .
FROM python:3.12.11-slim-bookworm AS build
RUN python -m venv /opt/stream-eval
COPY . /source
RUN /opt/stream-eval/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[avro]"

FROM python:3.12.11-slim-bookworm
RUN useradd --uid 10001 --create-home stream-eval
COPY --from=build /opt/stream-eval /opt/stream-eval
ENV PATH=/opt/stream-eval/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that Kubernetes can verify `runAsNonRoot`.
USER 10001
WORKDIR /home/stream-eval
EXPOSE 8642
ENTRYPOINT ["stream-eval"]
CMD ["--help"]
