# docs/deploy.md says how to run this image.
FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev package

# For a candidate's own image: docker build --target package --output . .
FROM scratch AS package
COPY --from=build /src/build/understudy_*.deb /

FROM debian:12-slim
COPY --from=package / /tmp/package/
# The key that the package makes would be shared by all who have the image.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /tmp/package/understudy_*.deb \
    && rm -r /etc/understudy/key /tmp/package /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 /work /var/lib/understudy
COPY packaging/docker/keep-running.sh /usr/local/bin/keep-running
# Numeric, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV HOME=/var/lib/understudy
WORKDIR /work
ENTRYPOINT ["understudy"]
CMD ["--help"]
