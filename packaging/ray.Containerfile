FROM rayproject/ray:2.61.0
COPY gcsd-*.whl /tmp/
RUN pip install --no-cache-dir /tmp/gcsd-*.whl && gcsctl ray enable
