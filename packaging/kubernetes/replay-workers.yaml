# Workers that share the captured cases, in pods of their own, on nodes that are labelled and tainted understudy=replay.
# The cluster must allow user namespaces and procMount: Unmasked. See docs/deploy.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: understudy-replay
spec:
  replicas: 3
  selector:
    matchLabels: {app: understudy-replay}
  template:
    metadata:
      labels: {app: understudy-replay}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9466"
    spec:
      hostUsers: false
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      affinity:
        # Anti-affinity would bind both ways, and could leave the agent without a node.
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: understudy, operator: In, values: [replay]}
      tolerations:
        - {key: understudy, value: replay, effect: NoSchedule}
      containers:
        - name: replay
          # The candidate's own image, with the .deb installed in it.
          image: your-agent:candidate
          workingDir: /app
          command: [understudy]
          args:
            - replay
            - nats://nats:4222/cases
            - --output=nats://nats:4222/runs
            - --port=8080
            - --memory-limit=2G
            - --key-file=/run/understudy/key
            - --metrics=0.0.0.0:9466
            - --log-format=json
            - --
            - node
            - agent.mjs
          env:
            - {name: HOME, value: /home/understudy}
          envFrom:
            - secretRef: {name: understudy-nats, optional: true}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}
          # Of the port alone: a restart cannot cure a NATS server that is away.
          startupProbe:
            tcpSocket: {port: 9466}
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /healthz, port: 9466}
          securityContext:
            runAsUser: 65532
            runAsGroup: 65532
            runAsNonRoot: true
            capabilities: {drop: [ALL]}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # The runtime's defaults forbid the namespaces and mounts that the sandbox is made of.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            procMount: Unmasked
          volumeMounts:
            - {name: key, mountPath: /run/understudy, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: key
          secret: {secretName: understudy-key}
        - name: tmp
          emptyDir: {sizeLimit: 2Gi}
