FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 SOCIALEVAL_HOME=/data
RUN useradd --create-home socialeval && install -d -o socialeval /data

WORKDIR /source
COPY requirements.lock pyproject.toml README.md ./
COPY socialeval socialeval
COPY templates templates
COPY static static
COPY fixtures fixtures
RUN pip install --no-cache-dir --constraint requirements.lock .

USER socialeval
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=15s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/')"]
ENTRYPOINT ["socialeval"]
CMD ["serve", "--host", "0.0.0.0"]
