# Joins each conversation whose turns reached different replicas, and hands it to the workers. See docs/deploy.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: understudy-join
spec:
  # Two would share out the parts of one conversation.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: understudy-join}
  template:
    metadata:
      labels: {app: understudy-join}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9465"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: join
          image: understudy:0.1.0
          command: [understudy]
          args:
            - copy
            - nats://nats:4222/parts
            - --follow
            - --output=nats://nats:4222/cases
            - --spool=/tmp/spool
            - --key-file=/run/understudy/key
            - --metrics=0.0.0.0:9465
            - --log-format=json
          envFrom:
            - secretRef: {name: understudy-nats, optional: true}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            runAsUser: 65532
            runAsGroup: 65532
            runAsNonRoot: true
            capabilities: {drop: [ALL]}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: key, mountPath: /run/understudy, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: key
          secret: {secretName: understudy-key}
        # For --hold-size and --spool-size, 1G each.
        - name: tmp
          emptyDir: {sizeLimit: 3Gi}
