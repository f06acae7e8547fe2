FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package ctxmem

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home ctxmem \
    && install --directory --owner ctxmem --group ctxmem --mode 700 /data
COPY --from=build /src/target/release/ctxmem /usr/local/bin/ctxmem

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
# A container must listen beyond its own loopback, so the server does not start without keys.
ENV CTXMEM_DB=/data/ctxmem.db \
    CTXMEM_MODELS=/data/models \
    CTXMEM_KEYS=/run/secrets/ctxmem-keys
EXPOSE 8411
ENTRYPOINT ["ctxmem"]
CMD ["serve", "--host", "0.0.0.0"]
