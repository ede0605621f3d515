# Cross-compiles on the builder's own architecture, so no emulation is needed.
FROM --platform=$BUILDPLATFORM docker.io/library/rust:1.95-bookworm AS build
ARG BUILDARCH
ARG TARGETARCH
RUN if [ "$TARGETARCH" != "$BUILDARCH" ]; then \
      apt-get update && \
      apt-get install --yes --no-install-recommends "crossbuild-essential-$TARGETARCH" && \
      rustup target add x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu; \
    fi
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,id=rollout-guard-$TARGETARCH \
    hack/build-static.sh "$TARGETARCH" /out

FROM scratch
LABEL org.opencontainers.image.title="rollout-guard" \
      org.opencontainers.image.description="Admission webhook for Argo Rollouts analysis settings" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY LICENSE /LICENSE
COPY --from=build /out/rollout-guard /rollout-guard
USER 65532:65532
EXPOSE 10250 8080
ENTRYPOINT ["/rollout-guard"]
CMD ["serve", "--listen=0.0.0.0:10250", "--admin-listen=0.0.0.0:8080"]
