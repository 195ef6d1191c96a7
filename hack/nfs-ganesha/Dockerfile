# The server of the storage driver `nfs`. The driver sets the command and the configuration.
FROM debian:12-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends nfs-ganesha nfs-ganesha-vfs \
    && rm -rf /var/lib/apt/lists/*
