# To build the image from a binary of your own, replace this stage with a folder that
# hack/build-static.sh has filled: --build-context build=FOLDER
FROM rust:1.95-bookworm AS build
# `dev` builds faster and runs slower.
ARG PROFILE=release
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target,sharing=locked \
    hack/build-static.sh "$PROFILE" /

FROM scratch
LABEL org.opencontainers.image.title="gardener-extension-worker" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /out/gardener-worker /usr/local/bin/gardener-worker
COPY --from=build /out/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY providers /usr/share/gardener-worker/providers
ENV PATH=/usr/local/bin
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/usr/local/bin/gardener-worker"]
CMD ["run"]
