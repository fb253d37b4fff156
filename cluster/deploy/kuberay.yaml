# A cluster on Kubernetes with KubeRay 1.6 or later. Push the image, and put its name in place of IMAGE.
#   balatro-rl keys keys && kubectl create secret generic balatro-rl-keys --from-file=keys \
#     --from-literal=auth_token="$(cat keys/ray.token)"
#   kubectl apply -f cluster/deploy/kuberay.yaml
#   kubectl port-forward service/balatro-rl-head-svc 8265 8268 &
#   kubectl port-forward service/balatro-rl-redis 8267:6379 &
#   balatro-rl train cluster --address 127.0.0.1 --keys keys
# For a GPU learner, build the image with --build-arg TORCH_INDEX=https://pypi.org/simple, and see ray-head below.
apiVersion: v1
kind: ConfigMap
metadata:
  name: balatro-rl
data:
  BALATRO_RL_KEYS: /keys
  BALATRO_RL_REDIS: redis://balatro-rl-redis:6379/0
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: balatro-rl-runs
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: balatro-rl-redis
spec:
  selector: {app: balatro-rl-redis}
  ports:
    - port: 6379
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: balatro-rl-redis
spec:
  serviceName: balatro-rl-redis
  selector:
    matchLabels: {app: balatro-rl-redis}
  template:
    metadata:
      labels: {app: balatro-rl-redis}
    spec:
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      containers:
        - name: redis
          image: IMAGE
          command:
            - sh
            - -c
            - >-
              exec redis-server --dir /data/redis --appendonly yes --appendfsync always --save ''
              --requirepass "`cat /keys/redis.password`"
          readinessProbe:
            tcpSocket: {port: 6379}
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
            - {name: data, mountPath: /data/redis}
      volumes:
        - {name: keys, secret: {secretName: balatro-rl-keys}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
# Engine workers need no Service: each lists its pod's address in Redis.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: balatro-rl-engine-worker
spec:
  replicas: 4
  selector:
    matchLabels: {app: balatro-rl-engine-worker}
  template:
    metadata:
      labels: {app: balatro-rl-engine-worker}
    spec:
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      containers:
        - name: engine-worker
          image: IMAGE
          command: [balatro-rl, worker, --bind, "tcp://0.0.0.0:5555", --metrics, "0.0.0.0:9100"]
          envFrom:
            - configMapRef: {name: balatro-rl}
          ports:
            - {name: metrics, containerPort: 9100}
          readinessProbe:
            httpGet: {path: /metrics, port: 9100}
          resources:
            requests: {cpu: "1", memory: 512Mi}
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
      volumes:
        - {name: keys, secret: {secretName: balatro-rl-keys}}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: balatro-rl
spec:
  rayVersion: 2.61.0
  authOptions: {mode: token, secretName: balatro-rl-keys}
  headGroupSpec:
    rayStartParams: {dashboard-host: 0.0.0.0}
    template:
      spec:
        securityContext: {runAsNonRoot: true, fsGroup: 1000}
        containers:
          - name: ray-head
            image: IMAGE
            envFrom:
              - configMapRef: {name: balatro-rl}
            # KubeRay makes the head's service from these. The last is that of the `files` container.
            ports:
              - {name: gcs-server, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
              - {name: files, containerPort: 8268}
            resources:
              limits:
                cpu: "4"
                memory: 8Gi
                # nvidia.com/gpu: 1
            volumeMounts:
              - {name: keys, mountPath: /keys, readOnly: true}
              - {name: runs, mountPath: /data/runs}
          # The file server, on the pod's loopback, which is where `kubectl port-forward` connects.
          - name: files
            image: IMAGE
            command:
              - sh
              - -c
              - >-
                exec balatro-rl cluster up --foreground --no-ray --workers 0 --redis "$BALATRO_RL_REDIS"
                --dir /data/runs/.cluster
            envFrom:
              - configMapRef: {name: balatro-rl}
            volumeMounts:
              - {name: keys, mountPath: /keys, readOnly: true}
              - {name: runs, mountPath: /data/runs}
          - name: tensorboard
            image: IMAGE
            command: [tensorboard, --logdir, /data/runs, --port, "6006", --load_fast, "false"]
            volumeMounts:
              - {name: runs, mountPath: /data/runs, readOnly: true}
        volumes:
          - {name: keys, secret: {secretName: balatro-rl-keys}}
          - {name: runs, persistentVolumeClaim: {claimName: balatro-rl-runs}}
  workerGroupSpecs:
    - groupName: rollout
      replicas: 2
      minReplicas: 1
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          securityContext: {runAsNonRoot: true, fsGroup: 1000}
          containers:
            - name: ray-worker
              image: IMAGE
              envFrom:
                - configMapRef: {name: balatro-rl}
              resources:
                limits: {cpu: "2", memory: 4Gi}
              volumeMounts:
                - {name: keys, mountPath: /keys, readOnly: true}
          volumes:
            - {name: keys, secret: {secretName: balatro-rl-keys}}
