# Fargate gives a task no files, so this adds the authorities that sign RDS's certificates to the image.
ARG BASE=despatch
FROM $BASE
ADD --chown=65532:65532 https://truststore.pki.rds.amazonaws.com/global/global-bundle.pem /etc/ssl/rds.pem
