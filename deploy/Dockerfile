# From the root of a checkout: docker build -f deploy/Dockerfile -t despatch .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /despatch ./cmd/despatch && mkdir /empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /despatch /usr/local/bin/despatch
COPY --from=build --chown=65532:65532 /empty /tmp
COPY --from=build --chown=65532:65532 /empty /var/lib/despatch
# On Fargate, a volume belongs to root unless the image declares it.
VOLUME ["/tmp"]
USER 65532:65532
# The AWS SDK looks for .aws/credentials under HOME.
ENV DESPATCH_CONFIG=/etc/despatch/despatch.yaml HOME=/etc/despatch
EXPOSE 8480
HEALTHCHECK --timeout=10s --start-period=60s CMD ["/usr/local/bin/despatch", "health"]
ENTRYPOINT ["/usr/local/bin/despatch"]
CMD ["serve"]
