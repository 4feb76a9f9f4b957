FROM python:3.13-slim
COPY gcsd-*.whl /tmp/
RUN pip install --no-cache-dir /tmp/gcsd-*.whl
ENTRYPOINT ["gcsd"]
