# Two replicas on one PostgreSQL ledger. Each slot is run by one, and the other takes over if it dies.
# Put in your own settings and image, and create the secret first: see docs/deployment.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: despatch
data:
  despatch.yaml: |
    # serve reconciles 60 and 20 minutes before each cut-off: 23:00 and 23:40, and for Germany also 22:00 and 22:40.
    # If you set schedule.reconcile, list them all there.
    timezone: Europe/London
    # verify-full checks the server's certificate and name. The file holds the authority that signed the certificate.
    ledger: postgres://despatch@postgres/despatch?sslmode=verify-full&sslrootcert=/var/run/despatch/ledger-ca.pem
    ledger_password_file: /var/run/despatch/ledger-password
    queue:
      url: https://sqs.eu-west-2.amazonaws.com/123456789012/despatches
    amazon:
      seller_id: MERCHANT-TOKEN
      client_id: CLIENT-ID
      client_secret_file: /var/run/despatch/client-secret
      refresh_token_file: /var/run/despatch/refresh-token
    #  other_marketplaces: [DE]
    # Further accounts, as examples. Remove the # from the lines that you need.
    #accounts:
    #  ebay:
    #    kind: ebay
    #    client_id: EBAY-CLIENT-ID
    #    client_secret_file: /var/run/despatch/ebay-client-secret
    #    refresh_token_file: /var/run/despatch/ebay-refresh-token
    #  bq:
    #    kind: mirakl
    #    channels: ["B&Q"]
    #    endpoint: https://marketplace.kingfisher.com
    #    api_key_file: /var/run/despatch/bq-api-key
    #  shop:
    #    kind: forward
    #    channels: [Shopify]
    #    queue_url: https://sqs.eu-west-2.amazonaws.com/123456789012/shopify-despatches
    warehouse:
      - file: s3://example-exports/despatches-{date}.csv
    alerts:
      sns_topic_arn: arn:aws:sns:eu-west-2:123456789012:despatches-alerts
    listen: 0.0.0.0:8480
    listen_password_file: /var/run/despatch/listen-password
---
# Give this account an AWS role that has the stack's policies.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: despatch
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: despatch
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: despatch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: despatch}
    spec:
      serviceAccountName: despatch
      enableServiceLinks: false
      # A stop finishes its open polls and hands the messages back, which can take about 90 s.
      terminationGracePeriodSeconds: 120
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: despatch}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: despatch
          image: registry.example/despatch:VERSION
          args: [serve]
          # In place of its _file setting, an account's secret may be a variable. A change then needs a restart.
          #env:
          #  - {name: DESPATCH_EBAY_CLIENT_SECRET, valueFrom: {secretKeyRef: {name: despatch, key: ebay-client-secret}}}
          #  - {name: DESPATCH_EBAY_REFRESH_TOKEN, valueFrom: {secretKeyRef: {name: despatch, key: ebay-refresh-token}}}
          #  - {name: DESPATCH_BQ_API_KEY, valueFrom: {secretKeyRef: {name: despatch, key: bq-api-key}}}
          ports:
            - {name: http, containerPort: 8480}
          # Not /healthz, which fails while a slot is overdue: a restart would only delay the work,
          # and an unready pod would hide the page and the metrics when they are most wanted.
          readinessProbe:
            tcpSocket: {port: http}
          # This needs an answer. The kernel accepts a connection even for a process that has hung.
          livenessProbe:
            exec:
              command: [/usr/local/bin/despatch, health]
            timeoutSeconds: 10
            periodSeconds: 15
            initialDelaySeconds: 60
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/despatch, readOnly: true}
            - {name: secrets, mountPath: /var/run/despatch, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: despatch}
        - name: secrets
          secret: {secretName: despatch}
        - name: tmp
          emptyDir: {}
---
# Headless, so that Prometheus finds each replica by DNS.
apiVersion: v1
kind: Service
metadata:
  name: despatch
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: despatch}
  ports:
    - {name: http, port: 8480, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: despatch
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: despatch}
