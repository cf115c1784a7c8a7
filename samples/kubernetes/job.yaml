# A training Job that says why it failed, and is retried only when that can help.
# An init container supplies cudawhy, so the training image needs no change. Read the
# verdict with:
#   kubectl get pods -l job-name=train \
#     -o jsonpath='{.items[*].status.containerStatuses[*].state.terminated.message}'
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  backoffLimit: 3
  podFailurePolicy:
    rules:
      # The first rule that matches wins. An eviction is not the job's fault.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      - action: FailJob
        onExitCodes:
          containerName: train
          operator: In
          values: [42]
  template:
    spec:
      restartPolicy: Never # podFailurePolicy requires it.
      volumes:
        - name: cudawhy
          emptyDir: {}
      initContainers:
        - name: cudawhy
          image: registry.example.com/cudawhy:latest # See the Dockerfile beside this.
          command: [cp, /cudawhy, /opt/cudawhy/cudawhy]
          volumeMounts:
            - name: cudawhy
              mountPath: /opt/cudawhy
      containers:
        - name: train
          image: registry.example.com/train:latest
          command:
            - /opt/cudawhy/cudawhy
            - run
            - --report=/dev/termination-log
            - --no-retry-exit-code=42
            - --
          args: [python, train.py]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: cudawhy
              mountPath: /opt/cudawhy
              readOnly: true
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            # kubectl create secret generic cudawhy --from-literal=webhook=URL
            - name: CUDAWHY_WEBHOOK
              valueFrom:
                secretKeyRef:
                  name: cudawhy
                  key: webhook
                  optional: true
          resources:
            limits:
              nvidia.com/gpu: 1
