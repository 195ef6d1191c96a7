# Both stages are Debian 12, so the binary finds the C library that it was linked against.
FROM rust:1.95-bookworm AS build
# `dev` builds faster and runs slower.
ARG PROFILE=release
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo install --locked --path . --profile "$PROFILE" --root /out

FROM gcr.io/distroless/cc-debian12:nonroot
LABEL org.opencontainers.image.title="gardener-extension-worker" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /out/bin/gardener-worker /usr/local/bin/gardener-worker
COPY providers /usr/share/gardener-worker/providers
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/usr/local/bin/gardener-worker"]
CMD ["run"]
