# Your agent's Deployment, with capture added. Copy the `understudy` container and the volumes into your own.
# Kubernetes 1.29 or later. docs/deploy.md gives the reason for each choice.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  replicas: 3
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      containers:
        - name: agent
          image: your-agent:production
          ports:
            - containerPort: 8080
      initContainers:
        # No probe of any kind: a failing one would keep the agent from starting, or take the pod out of service.
        - name: understudy
          image: understudy:0.1.0
          # Makes it a sidecar, which starts before the agent and stops after it.
          restartPolicy: Always
          command: [keep-running, understudy]
          args:
            - capture
            - --interface=any
            - --port=8080
            - --max-memory=256M
            - --key-file=/run/understudy/key
            - --output=nats://nats:4222/parts
            - --spool=/var/spool/understudy
            - --metrics=0.0.0.0:9464
            - --log-format=json
          envFrom:
            - secretRef: {name: understudy-nats, optional: true}
          # Requests equal limits, so that a pod of the Guaranteed class stays in it.
          resources:
            requests: {cpu: 500m, memory: 768Mi}
            limits: {cpu: 500m, memory: 768Mi}
          securityContext:
            # Kubernetes gives an added capability to user 0 alone. Capture drops it once its socket is open.
            runAsUser: 0
            runAsNonRoot: false
            capabilities: {drop: [ALL], add: [NET_RAW]}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: understudy-key, mountPath: /run/understudy, readOnly: true}
            - {name: understudy-spool, mountPath: /var/spool/understudy}
      volumes:
        # Optional, so that the agent starts without it.
        - name: understudy-key
          secret: {secretName: understudy-key, optional: true}
        # No sizeLimit: passing one evicts the pod. Capture bounds its spool itself.
        - name: understudy-spool
          emptyDir: {}
