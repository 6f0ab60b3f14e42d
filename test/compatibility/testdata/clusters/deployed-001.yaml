- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      capstan.dev/created-on-demand: "true"
    creationTimestamp: "2026-12-25T10:08:43Z"
    labels:
      capstan.dev/managed: "true"
      kubernetes.io/metadata.name: golden
      team: platform
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:capstan.dev/managed: {}
            f:team: {}
      manager: capstan-2c5a8c71
      operation: Apply
      time: "2026-12-25T10:08:43Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:capstan.dev/created-on-demand: {}
          f:labels:
            .: {}
            f:kubernetes.io/metadata.name: {}
      manager: capstan
      operation: Update
      time: "2026-12-25T10:08:43Z"
    name: golden
    resourceVersion: "236"
    uid: e9c78241-05bf-46c5-996a-eeab31854854
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  kind: Namespace
  metadata:
    annotations:
      capstan.dev/created-on-demand: "true"
    creationTimestamp: "2026-12-25T10:08:43Z"
    labels:
      kubernetes.io/metadata.name: golden-unwatched
      name: golden-unwatched
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:capstan.dev/created-on-demand: {}
          f:labels:
            .: {}
            f:kubernetes.io/metadata.name: {}
            f:name: {}
      manager: capstan
      operation: Update
      time: "2026-12-25T10:08:43Z"
    name: golden-unwatched
    resourceVersion: "242"
    uid: 5c046531-4dea-487b-a790-75b4eac89f4a
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: v1
  data:
    greeting: hello
    random: QLzQDYgkSAj30eiF
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: web
      meta.helm.sh/release-namespace: golden-unwatched
    creationTimestamp: "2026-12-25T10:08:44Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: capstan
      operation: Update
      time: "2026-12-25T10:08:44Z"
    name: web
    namespace: golden-unwatched
    resourceVersion: "249"
    uid: f61e7b99-c02d-45ad-889e-61877975d56f
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-25T10:08:43Z"
    labels:
      capstan.dev/managed: "true"
      team: platform
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:level: {}
        f:metadata:
          f:labels:
            f:capstan.dev/managed: {}
            f:team: {}
      manager: capstan
      operation: Apply
      time: "2026-12-25T10:08:43Z"
    name: plain
    namespace: golden
    resourceVersion: "240"
    uid: 5c959438-5a16-4e82-8b71-c1ae95e93fbc
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-25T10:08:43Z"
    labels:
      capstan.dev/managed: "true"
      stage: prod
      team: platform
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:level: {}
        f:metadata:
          f:labels:
            f:capstan.dev/managed: {}
            f:stage: {}
            f:team: {}
      manager: capstan
      operation: Apply
      time: "2026-12-25T10:08:43Z"
    name: prod-built-k4b9tgf9m9
    namespace: golden
    resourceVersion: "237"
    uid: 69635075-f797-427e-8a3a-6b1a86407156
- apiVersion: v1
  data:
    greeting: hello edge
    random: k2GGHl56VLECpx2B
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: web
      meta.helm.sh/release-namespace: golden
    creationTimestamp: "2026-12-25T10:08:44Z"
    labels:
      app.kubernetes.io/managed-by: Helm
      team: platform
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
            f:team: {}
      manager: capstan
      operation: Update
      time: "2026-12-25T10:08:44Z"
    name: web
    namespace: golden
    resourceVersion: "248"
    uid: 2e2131aa-2e9b-476a-9ec2-e0f9e684596f
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      meta.helm.sh/release-name: web
      meta.helm.sh/release-namespace: golden-unwatched
    creationTimestamp: "2026-12-25T10:08:44Z"
    generation: 1
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"main"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:resources:
                    .: {}
                    f:requests:
                      .: {}
                      f:cpu: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: capstan
      operation: Update
      time: "2026-12-25T10:08:44Z"
    name: web
    namespace: golden-unwatched
    resourceVersion: "251"
    uid: 338c415a-ff8e-4ee6-bbef-9e45d8cd7478
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: web
          image: registry.example.com/web:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: 500m
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-25T10:08:44Z"
    generation: 1
    labels:
      capstan.dev/managed: "true"
      team: platform
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:capstan.dev/managed: {}
            f:team: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"main"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:name: {}
                  f:resources:
                    f:requests:
                      f:cpu: {}
      manager: capstan
      operation: Apply
      time: "2026-12-25T10:08:44Z"
    name: plain
    namespace: golden
    resourceVersion: "244"
    uid: 34d4baf6-c586-43ac-924f-7367a6e03ef0
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: plain
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: plain
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: plain
          image: registry.example.com/plain:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: 500m
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-25T10:08:43Z"
    generation: 1
    labels:
      capstan.dev/managed: "true"
      stage: prod
      team: platform
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:capstan.dev/managed: {}
            f:stage: {}
            f:team: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"main"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:name: {}
                  f:resources:
                    f:requests:
                      f:cpu: {}
      manager: capstan
      operation: Apply
      time: "2026-12-25T10:08:43Z"
    name: prod-built
    namespace: golden
    resourceVersion: "239"
    uid: a287931f-4e07-4060-aeaf-10b2115ab0cb
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: built
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: built
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: prod-built-k4b9tgf9m9
          image: registry.example.com/built:2
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: 500m
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      meta.helm.sh/release-name: web
      meta.helm.sh/release-namespace: golden
    creationTimestamp: "2026-12-25T10:08:44Z"
    generation: 1
    labels:
      app.kubernetes.io/managed-by: Helm
      team: platform
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
            f:team: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"main"}:
                  .: {}
                  f:envFrom: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:resources:
                    .: {}
                    f:requests:
                      .: {}
                      f:cpu: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: capstan
      operation: Update
      time: "2026-12-25T10:08:44Z"
    name: web
    namespace: golden
    resourceVersion: "250"
    uid: 57947589-ee3d-4593-8034-f5aea8372230
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - envFrom:
          - configMapRef:
              name: web
          image: registry.example.com/web:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: 500m
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: v1
  data:
    data: H4sIAAAAAAAA/wDTASz+H4sIAAAAAAACA+2XvW7bMBSFNespiOyRKFtSAG1Fik5thw7Zr+UbWSj/QlJOjdTvXtK1ZCNJ4SVxkeR+C4mDK5KCeA6pe1zk1yuwPtuAFMmrwAN1We7awOOW8+qoH/WCl+UsYTw5A4PzYMP0yccETH+D1vVaNWw9SxVIbNg9LtL1qBYZz3iaEO+S8Klzj9II8OjyVqvbvpNgXjQNTvl/VtSP/D+flzX5/+z+L9KfvVo27Hq3Db6BSSV6WIKHJmXskA2j0llE36uuYQ8PLLsBMaDLRpH9ZneD9si221BqQS213BXG7idhVvB9kKyoj+vIj//X/0s0Qm8kqhe9DpzyfzV/4v/qipP/z+1/MMblUwh8nvbCP1LAGWyj4lBg67WNfcYk+Hb1FRYoXHB7GHJXHCNg3Gb7uqMxI+K5R8Lg+0ki4XTy0Kuw3FG53C9HBnkvMdZL6IJmseudt5sMf0GYGLNWyzyM2xRTJar1FxtSaRIuWTtG3w+8DYuZ3nY71Vh0erAtusNjUbwL2efj+lszNOyCZ9XFW8iz6P/13+B+tR+Ak/f/2ZP7f31Vkf/PweEIX6EQmk5ggiAIgiAIgiAIgiAIgiAIgiCIN84f9Dkf8AAoAAABAAD//8dVFl7TAQAA
  immutable: true
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T10:08:43Z"
    labels:
      capstan.dev/content: loose
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:data: {}
        f:immutable: {}
        f:metadata:
          f:labels:
            .: {}
            f:capstan.dev/content: {}
        f:type: {}
      manager: compatibility.test
      operation: Update
      time: "2026-12-25T10:08:43Z"
    name: e7539bb4fc510fae07db760ff81b7db7-0
    namespace: capstan-content
    resourceVersion: "228"
    uid: 6d4d25fd-26d0-4820-8bd5-9589409bc094
  type: capstan.dev/content
- apiVersion: v1
  data:
    data: H4sIAAAAAAAA/wDTASz+H4sIAAAAAAACA+2XvW7bMBSFNespiOyRKFtSAG1Fik5thw7Zr+UbWSj/QlJOjdTvXtK1ZCNJ4SVxkeR+C4mDK5KCeA6pe1zk1yuwPtuAFMmrwAN1We7awOOW8+qoH/WCl+UsYTw5A4PzYMP0yccETH+D1vVaNWw9SxVIbNg9LtL1qBYZz3iaEO+S8Klzj9II8OjyVqvbvpNgXjQNTvl/VtSP/D+flzX5/+z+L9KfvVo27Hq3Db6BSSV6WIKHJmXskA2j0llE36uuYQ8PLLsBMaDLRpH9ZneD9si221BqQS213BXG7idhVvB9kKyoj+vIj//X/0s0Qm8kqhe9DpzyfzV/4v/qipP/z+1/MMblUwh8nvbCP1LAGWyj4lBg67WNfcYk+Hb1FRYoXHB7GHJXHCNg3Gb7uqMxI+K5R8Lg+0ki4XTy0Kuw3FG53C9HBnkvMdZL6IJmseudt5sMf0GYGLNWyzyM2xRTJar1FxtSaRIuWTtG3w+8DYuZ3nY71Vh0erAtusNjUbwL2efj+lszNOyCZ9XFW8iz6P/13+B+tR+Ak/f/2ZP7f31Vkf/PweEIX6EQmk5ggiAIgiAIgiAIgiAIgiAIgiCIN84f9Dkf8AAoAAABAAD//8dVFl7TAQAA
  immutable: true
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T10:08:43Z"
    labels:
      capstan.dev/content: copy
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:data: {}
        f:immutable: {}
        f:metadata:
          f:labels:
            .: {}
            f:capstan.dev/content: {}
        f:type: {}
      manager: compatibility.test
      operation: Update
      time: "2026-12-25T10:08:43Z"
    name: capstan-content-d826c2c74f25b52ae2cad86d6eca246c-0
    namespace: capstan-system
    resourceVersion: "232"
    uid: c85f9a93-933d-4b27-a184-d3b256beb6de
  type: capstan.dev/content
- apiVersion: v1
  data:
    data: H4sIAAAAAAAA/+yYS2/jyBHHv4rRZ9Hud3XrFuwgWCDJYrEJEiCrOVR1V0vMUKJCUp6dHei7B6RkWX5o7NlxEiCITmI//1VdXb8iPwvetmkl5mLZNpk3YiZ6/ueON4nFXM3Ex64euBNzsdqRmImOU9vlXsw/i++aXT9w92PXlrrhm93mIw5pxfnme27W44DCOOw6Hv/WWczF1D4TK+zH7XT0mNjEXJCMcTEol400KIOE6LUyEJKxsUROMWRpPXlNkSPLIAuhmoQOQ71ZTmqGelSppJyJdZtZzMV37WaoN7t214v9TGyxG3ox//mz6NtdNxonOm4Ye746GF7dG/CRR1PrzXY3ThGQiyJP0qBCJEmJclaxmAKSPXKSQTNK6XNQXloujrJXFEhFCtmAFTOR2s3Am2EUmusl94OYCw/RgrNA1jgTNWH25COjDFbqRMU5kw1FSkZFh2A0ELHVRiZEDaBHB9S/jqdk5Ki2qTejVZ8XYoNr7reYeCHmC/HYvIWYHYZMvR+ZpoZbbHbcL8T88362EO12qNvN9LgQQ73mdjcsxNzI+99sIVLHOPAPZ7sN3Y5nC7HGX76v+6HtPi3EXO/34wGkFXaTA7oxvCYPuEBEbJTxmUBnMEnJpBWAJp25FDGbdIq5OJzILXd93W7EXKhreS3FTGCXVvUtP/BrDtonncAW7chpZJ0wB589J9TWp1SKjw58iailQh+8YiLSAaWDxPbkV+vhJIDBmUhkS3JKFmQJmcDLUoKi8e84aYUd54MP9vv9+9Hmdr1teOCjYwRut03N+XejTC21r5SutPuLknMZ5tb+fYy6gddTQK+4Wc9vjjF682yMnlutKAVFLIGLBsieEkgfo4ykigFDyktFZIwuEhFAOUgps/Y+BhkK6eluT3sdzui2PrhaHU/uh/ODmFr++uQ0puZ3b3gOx8h7FHiipX9wGiYv3XzXbkq9/BNuL7roPmpux6Sxm3JR8YqBYqyS1LmyDnMVQuTKqwAQwWXnx/Aj7Pl4rziTdBllAVmctClLa0hSHmMbt9v+5h1vm/bTmjfDRSnbtq+HO7c+q8uYkKxyWJUSuLLMviLiUkW2LoeUwUJ4qMsadtFqazFEgKKL9AFkTGI//mZixdgMq3H3fsAxFMWPXbvsuO/rzVLMxJr7Hpdj+70Bz6bE+dVPvG3qhP38St4oMS7+iAEfmV6Z/ZNngxGC0zmSc8FlKpClMlJmZ8cATt5phGBdAgwhIweSSkfJLkqHX5H9/1YPq3ddXYZ3PHCa3D/Feot5nDRd11fw4TEVpFNAwSXKwfhgSEVjSnScSyBlkwugkgSppbdR5Qy2JMmJY/IUVM7hAhUwOuUz5WijJ4gctbVeswWvEjNCChxshhRdzionw8xOJ+tQIbAt5pS9NMSXqfASCxZi2TGPbp4GrLhp2ivOS16It8fEbCE418Nxue0UeePDz3dPk4Z+y2l+9bk7xaLeT6IH7JY8HOZ+qDd5Gnwf0kfBXb2sN1PXcf2f5fuF2L+fLUSDxM2dLYzrw6gGh9J268V4nf6PsbfB2BN4maCsUSUoHwsEy045MCbqlBOQk4VsNsGjDpQBIMg0VokaElhtfDThfwVeX0SWZq2MQqw0R6oseKwiJ12xLJF9sC4+RlbKypDKkIPVVmUdbCBTEl9G1utB5abqNcSK2YwAjaYK0tiqOGQMBrQ28qGazEqlbCk7I71KSZMKxsJ4JOt2tzm45CsW33874J5iTV/C2h92/dCupwv1lG33nSfAYfEFinUSPWvMUsrMCKR9Ua4QF0veZsPFWGBWVJAcBUvZZMAgDf0nAHcKv6vSMA83Q8c8u/rAn64W4sOdSdcDdtfLXxdidrXFYXW1EO0tdw1+WohzHFpjfAECNsWjDUkZiY6SDDIbm8hiUKY4No7HIobQkM+gkvXJ2YIpXsAhs4mOobhgwZRSyCCHEkGRh1hkAePIe6u1Kt6TSpogSOtMkDKFktUpC3obHuJwylBHuqxxUxfuj/TAbX1MDxMCpptyqybIPAuWkWQ8YMYBDwuck6QfcHmg67ZrD+9ez8HlHMPjwIp2dTOc8PyU2+OMEYWHXe5oOHJ07OCG09B2h871SLo/nmnC7XZa67jHfj+JWo9y+Djloj3Pzb3XMR4h1hvu7jzLm9vfd+36+JTuAu4nLocJzxhdfbAUh2WJ6ziuP6K5Xt85seNl3Q/dp2v+BUcoXad2fTNNm+uHxcwa60N50/Eh4Ps7V03cPj6l7W4aLa/dhPj3h6TyUkwcw+HMRXzLzdRVb0p7OJ5TsJzu2b8zVh647XLYjCaK34J18wDrT9H1rJIHdzlJjJi1zoo0e8k2x+g9Z3EBMT564yS4qkCEymrgKqDBypPC4K0E5fwj4F3a4TLw7mU/4d5JuEUsnmIKOcqiDIICl8HQJeGoA0SjSmVZQmWllxUylkpJ0ko5JJnoofASrAPPMZlgrdHaFaf1YdRjNr5q8W8G471bXsnHn+5u2XN8vO888dEna5wuAMoiOxcYChhvs0qWGDn5EZSOtXOkIDnKPpAPkaUvDozV/w0+bhusN+fQKyFmQIUqJYyqmGQT6RCiI8BE3mF007dBrwipZIWkTQwS0WdHxpoL0JPoUnBUICLKEJPCGDkoEz2aVEiVJK32TAExW3IRtaWQSzAxWQzg7r8MSvUF6p29DE3MXywEXn/CdTP+m13lNu2mkDjkutfkw1PGO3vZ+2LGeym9naWt2Vco1q9W/MYZ/MV03dxR6WJ6/ho7zdefzJ85dfxS0fLNZoxFwdDVm+W70/pb7PuPbXdQsWmHCquOsanu27/SePuy8d9Wur2JF76xRDvu8ZtKtPO5b1Ki3a33ipJsGjtXb1eS/caqxb5UtUwp/SL5i8+FNbBPHLxHb711WYG6RH6XoovWhMqh8pXloKtAoKqkkKPjaAqlR+S/tMN+Jm5OafTmqPfhuxFyQkYrk7VKhRIiAkK0l8RxTBC0VZV0VKrxzauK0WPFjGRUcDY4++ib96UdRnGHTPIFR+ozR/rgyDOw8VElzipbJp2duaTVJKOyIapk8LmyFHQVgzEVGOVM9IZNevR54eIOX6j9nmo2Z5qVztIgaQ0yZypW+4iejL+o2WZLWHyVXPCVNZiqqG2pwHhAz9JweaRZqkgKlUQFUnprs08eY4Znyr5XLf7tZd90bZ9UfPv9vwIAAP//pOMqhiceAAA=
    format: MQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T10:08:43Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:data: {}
          f:format: {}
        f:type: {}
      manager: compatibility.test
      operation: Update
      time: "2026-12-25T10:08:44Z"
    name: capstan-inventory
    namespace: capstan-system
    resourceVersion: "261"
    uid: af12fbed-9d42-4248-96b4-3b1f423da11a
  type: capstan.dev/document
- apiVersion: v1
  data:
    data: H4sIAAAAAAAA/+RXWW8cNxL+KwKfWwrvY15jLALsgUUW2H1I+6GKLI4a7ivdHDmKMP99wZ5DcmBHdhJnH1YCBn2wqr8qflVf8YnRPMV7tmP7qU80soat9OOBxkhsJxrWdyPBntjuhyfWJbZj9wdkDcvLNLCdOL5tGI1l6WjdVszLlLue2O6JvevGuvzb/rAWWv55ftGwEQZiO/aekB0blgnKYTlbb/6/p3U6LJFW1rB7WCsyG7UyMjsnNJAxnlx2yuokokYCitZmYQxJY1C4aDBZj9YH4jYbp7TcYiqlG/drRVY6WthOcN6wYUoVzLfTWLrxMB3W/3Tl/s3S5fKGCsXSTTUhC/UTpGpUlgMdGzbDUk6QT1hPLnK3/zvMN7knKt/MPXTVthvnQ13Lsg/JgQARIwSRVdQRpffBoIOI1kAwXhJwKxAwJwEoVfAcwCaDSivWsDiNhcZSY0jdntbCdoyDid5gdgGA+xAFhEBeqGBBxYwiR66lJfQASaMJIDX6lL0KUYN3puam+7nuNRe+wq0bznbsqWVdoWFta5gtm5Zu340t27XsHT3etG3L4O4Rhr5eNTdpioeBxnIjWta0bICxy7SWlu2eWgZz929a1m462T+c1lR+bPf/gIHWGSKdTKlAggIn0x6Q+vV0XQiGzWDuoeRpGVp2bNqNT9vjE39bdjwemy9ALD8b8QtY9ED99qob83TCcY3nyoTfGc/GoM3H+Jyh3x6n+vKd+RfFhcrXDqNp2VqWbty/ufqfYV3fT8sJxTiVW7hdCPrb5+dfGLx+PXiY5/WbX2bgDc399Fhd/BlZmCmevC00912E6lvWF9RTLNNyejlAifd/e/FtmOeX3zhWX4WGioTOJp/E/THbZxy14UA30nJpAzQ+/GWZhvNdvDD9e8ong1/Gezy+bVrWDbA/PV5o361lebyjn2CYe7qL03BqlTtxzc62crjka7nowSU1Px5oLee7OB+21fzObJx4ezxuv/XDx+asKN9RPzyLSbSkIDhvZApojDcJs0tcKM6T0c4lG62R4Lw20YH3CcgjFzJwMoEb+DPEZKGeYKWbEzu+qVr5Qkm4EQ69iZi8sl6hCErlYChlj0JH452I3HHJrQ4iJadz5BQpRItepOQ/oSQQjLAJU9DBogsUpNZWknZWRCJw0ZPXycVgUhIpKiIyMmoDAhzprK5KIl34UEg+TvmXu/2ecHvwAP3hstP7haimeVtwT30/3VCqPKocneaazkvxdQNNh1rWij//NS2LC0GhFwKz5XzrBD99161lWh5riVWHlLoLqeZaYHSh/Ha3Yah1sbt5uhTn7kYeN9AFlj2dm8pHO8cG+LlTnf3/wN+2bKuP1xrJ8VhHpXgPy7Zj5xJgO2Y8IpISyiZ0MjkVBY9SOCdRJsr5w3GrYQ+nfsd2TNzxO84aBku87x7oAyIkL22U0eksDRoJJCMkb5OlCFLbGHO2wTibA0guwHorCBGlB25cJH0lgrbuCoCcUQFR52gEz0DcJXSW5+wF1stqdA8LpXNdvCzgvx7WMg3V5bWKIdvssjYcLElInPNE4FDWSTAjZY1WJ0VZaUckMAMa9BqTSg48V/i/GAnLQtTcbDrF3l1Cuiuw3O1/rmo1Q7m/adn0QEsPjy17WfNaKZsdOlLZgvZRKA4GI/c8KR1RgxcqG1KGYnIaQaFNTkRto9EZYvhEzROpYMhl47VTOWdUQD4HJ9C6kHl2yqC1WkqRrUURJTrPtVGe8+hzEtettvpXhsevqLtruUjLvEzpVI6vSfEypVs8dH35ynp8/sZv0uOXtn+IHl+Dvn2nMZR9DkP4TH3ezHbyj9Pn5jVOfJ2B+3dx5YO0/dpMfh4+tu71+cfhw/h+U4X08UPxhyOMDBYiqZAyoFImeGGS4gq45y5YKZTzUemQA8XgE9cWrcRAgbjnGUF8QfNjnzOg3F7R/3JUcSkLtMgVCADkGDElEbLKjpMFinw78nKbvLBcU65nd4EeRUCflNOfaFvWBe2MdqiVUUEiJIs2EHCvuYyYjVFJYcCoRDDglHSIpKXiEUA6J58PvYq/Pqo8h/fa0PLHTyb/p8pf//8bAAD//9cNtgyaEgAA
    format: MQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T10:08:44Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:data: {}
          f:format: {}
        f:type: {}
      manager: compatibility.test
      operation: Update
      time: "2026-12-25T10:08:44Z"
    name: capstan-plan
    namespace: capstan-system
    resourceVersion: "258"
    uid: 87afffeb-ea31-4f32-9847-a385bb7a0220
  type: capstan.dev/document
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLzVSVlg1T2l1QmY5S2xSK3Iyb0REczVJVlQrSVBRTGQybDFxTndnL3Q3YVNFQkZOQWt1Q05tMzUzYmVDNjUrWm10NnA1Y21jbkh2dk9VbnU5UUE0WkFUWVlFOFFhSUdNcjNKZ0g4QXFLNFg4TXlFRnpXdVNBQnVZdXRsckcyYmJ0RjROM2RhLzJWKytkSFM5MXpOTnZkK1BRUXRRK0I4REVrS0piS2pOUXVBeUsyU1djMkFEbndzSktkVnd6Z3BGQWkwZ0pKU1ZBRGE0bERpMkFGN0RVaXE1akVpWVFBblY3eC84N0VncFRqbU5qdDdSUVF2QUlnc3U0TTVVYVdpT3Q4RG1GYVV0SUFrcktKUkVBUHYvbDF3WDhBN25mSldsREJhZEdqS3FoRGRWUWJSd2lvQUZOVGJwRG0zeU5ObDhmNEltcmVLSFBKMmEvU3BtbEwrR28vMlFHVFJ4Ujl0b01WdS9wSG5xdTlZYWhXODkzMHRvbEJZM2VGTEhZYUREME9Jdm1mT1YxSU1xWUNPUmhNSEhtRjMzZkcrZjRrV3dTOXkzZExYUW4veWhVMGVodFVXbTN2TTkrZFgzSHRlSXpSemtPWG4wWmhsb1BuaC96cHh2dmpjeVVIZEdmYy9vRDlQN2UzQnMvY0x0NmF3WjRmSTNkcU9GczhkMTM1eE1peEtHMXZZbGM3N0hDMGVnTHBWeGFPbS9zZjJCM1dEVDRONHpSVzZ3U2R4KzNheUhneFNGSXoweTE1TW9mS1RJbXloYmErd05Uckc4c2F6SG9iRkg3a2lQWC9NbkZlTzdQOVZUMk5BUm4rY1lxTnI3T0p6MGh0bmd4SGVmZDRqUDFqQzBLT1kzK0ZCUEVSdkorRFZYMmdwMHlhOWlxSXpDaEw1a1RoMkhTWUc3czVyTUxVcmNrY1R1T3gyejV4MmE5N3R4NlBjbTA5dTRvRXEyY2EydTdWcG5rSTduemdhWkZvTmg4aHd0bkhrY1JrcDdGWVdHcXRHTnc4ZitMUit6NEFOMWd6b3lnNCtYVzEybnZYZjFmSktUL3czMjNuciswTitQTjIvWmFwcmZnK01mTGJDRHRGSnYvd0RTa2hDWjhSVFlZRTBvelZXakNMd21ESjViWlpWUlJWV0xZd3N3eUxNVkVSTFlvTjF1TC9uL3RIbGVsWmpZMnA2Z3U4ODZhTW12L1dock8yUEp0eGxQYkczWXNDYXdXUEp6Yjl0THJtbnFpVFlabC95Q25aWGEydklrZFFrVVhFS2U1RXlCMC9ISDlDRkt0L1BCcHF1VGJLVDIvMVhqVCsvK1I1R3dLTVRkVmVuRGhmdTVWRkVRM0dDQ1VJSmxYallMVFdOUTR2VVlJa0tGclIxZ1VUVDhvOW84aXpremJ6T3JqLzR5U3RNdXBkU0hjeTVoeGtrcExsRDdIMTBNWnZ5TWFWckdZRXBzclNScEptUlpkOGc3VkpPM2czTjJ0eWZJTnE1VXduZWpNbWYyRldscitIeGJNN0t5dGNQRitmRktLb2xvamxyY0JDcjByNG9JcVh6Z29sSjNwWGVzSlRndStlM3NObHJOYUJJRnhHbytwVGxOQ0c5WGZLK09ULzBUL0IwQUFQLy8rc1pVRHNVR0FBQT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T10:08:44Z"
    labels:
      capstan.dev/revision: "1"
      modifiedAt: "1798193324"
      name: web
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:capstan.dev/revision: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: Go-http-client
      operation: Update
      time: "2026-12-25T10:08:44Z"
    name: sh.helm.release.v1.web.v1
    namespace: golden-unwatched
    resourceVersion: "253"
    uid: 1297b61d-ac3d-4a4a-bfe9-b7e26e2fceee
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    password: bm90LWEtcmVhbC1wYXNzd29yZA==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T10:08:44Z"
    labels:
      capstan.dev/managed: "true"
      team: platform
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:labels:
            f:capstan.dev/managed: {}
            f:team: {}
      manager: capstan
      operation: Apply
      time: "2026-12-25T10:08:44Z"
    name: plain
    namespace: golden
    resourceVersion: "243"
    uid: 3c31d3bb-086d-4b82-9833-73153963e3c0
  type: Opaque
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLzV4VjYzT3FPQlQvVnpMWnIyb0JMOTRyTS9lRGVDdlFhanZWRm9SMVp5ZUVpR2dlTElsYTJ1bi92aE84UHRxNWo5bk5KM0p5enU5QmNwSlh5QkVqMElGN2tzSVdMUGhTUU9jVkxvdEtxcjh6VWxKUmt3dzYwREtzWHR1MDJwYjlhQnFPOGNYNTlLbGpHSGEvYTM2eDdBUzJJRVgvc1NBamxLZ210WmxJWEJXbEtnU0hEZ3k0VkloU2dBVXJkUkpzUWFtUTJrcm93QlBGV3d2aUZhcVVsc3VJUWhsU1NIKy84N01qbFR4Z21oMmpZOEFXUkdVUm5vSTdTOE5RZ1RmUTRWdEtXMUFSVmxLa2lJVE9ueWVzVS9BS0M3NHNjb2JLVG8wWTFjSWJWaGpQM1RKa1lZMHR1a3ZYSXMvVzE3ZklvdHZrbThnZnJQNDJZWlEvUnFQOWtKazA4MGFiZUQ1ZDNlY2lEeng3bFVaUHZjRFBhSnlYRi9Hc1RxTFFRSkhON3d2M002a0gyNUNOWkJhRkwyTjJYZ3Y4Zlk3bjRTN3pudkxsM0xnTmhtNGRSL1ltdFl4ZTRLdlBnWCt6U3RuVVRYMVh4RSsybWM0R3ozZUYreVh3UjJiYW5kTEFOL3ZEL090WCtOYjZnZHZEdjJhRXE5L1lqZWZ1SHRkOWEvSlFWaWl5Ti9lRmU1M01YWmwycVVvaTIvaU43UmZzaGVzbTd0L1IxQXZYbWRldm0vbHdrS2ZSeUlpdDFTU09ibWpxVDdTdEZmWUhoMXJlV0RhU3lOeW4zc2hJSHNXdHJnbThEM3c2Tm5UbHp6RUdtbnVmUkpQZXNCZ2M4cjI3WGNxbkt4VFpGUE9MK05ESVV6WlN5YVBRMnNyMGhLOXJxSXFqak40WGJwMUVXWW03MDVyTWJFcThrY0xlTXgyenUxMDY2M2VUS09oTkhpN3J3bTIyU1dxOWJXZWVRVDZldWV2VXNobUtzcnQ0N3M2U0tOYmF0M0ZrYW81dUV0MzBML014QzEvU2JsakhWdmh5ZjZucnNQYXNqMDkyOEwvRy9sTXZHQWI3OGZxcFdENklyL0R0cnhiY0liclZaLzhWNWhVaHF1QTVkT0NLVUNwMG8waThJZ3dkVzJWWlVKMnFKN29YbTg3NFVTVWdXVTUwT1VPOFdCS3BvQVBiN2ZhQy93Rm1ZbHRoNG9BOVNhOSsxbVFMZm01WkIrek1CZGVIMEZsd0FJNU1EamdUNlhpRmVDYVlBemFXNS9uVTdvWGo2Mkg1YkxrTHZpbDQ1b0JoUXpCQjVZSWZiNDRHajZLVVVObDhBcUFJWWc3UWtwYWlZanFtKzZQUnFxVmZaNFVpR1Vocm9GWUVsSlhRdjJQQmYybnNReis5ZDRiS1VsNXBld2VOMzA2NS8xdWtMQWx1OGlwUzBnSWo2UUJMVHlXaEJDdFJmY2RnU09IVitCSVZhREhmUVRUSFFmOHgvVktNSHZSOTZmdGlBRTRxOU1DQ0sxUndVcDN6MjREdzNhZ1M3QUtoRGZCeGk2WmtlYkdneDRYRFk2aGdLQ2NPcUVoZVNGWFZIZktNOU12UndZSmQ3VW5xbU9mVVF6VkRCVC9IS2lLYi9aTHZtQ3J5ejVaSUpUL1E0M0xyZ0FVME92WUMvdUlnWEQ0K1pxdTVXMldKc0w1Z2MwRXp3dUhidndFQUFQLy9ZbHZKQlh3SEFBQT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T10:08:44Z"
    labels:
      capstan.dev/edits: 5261199e0951453775783f50ae81065b
      capstan.dev/revision: "1"
      modifiedAt: "1798193324"
      name: web
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:capstan.dev/edits: {}
            f:capstan.dev/revision: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: Go-http-client
      operation: Update
      time: "2026-12-25T10:08:44Z"
    name: sh.helm.release.v1.web.v1
    namespace: golden
    resourceVersion: "252"
    uid: f9aedf0c-9a64-4141-8633-887e552ae9c8
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    data: H4sIAAAAAAAA/+RXWW8cNxL+KwKfWwrvY15jLALsgUUW2H1I+6GKLI4a7ivdHDmKMP99wZ5DcmBHdhJnH1YCBn2wqr8qflVf8YnRPMV7tmP7qU80soat9OOBxkhsJxrWdyPBntjuhyfWJbZj9wdkDcvLNLCdOL5tGI1l6WjdVszLlLue2O6JvevGuvzb/rAWWv55ftGwEQZiO/aekB0blgnKYTlbb/6/p3U6LJFW1rB7WCsyG7UyMjsnNJAxnlx2yuokokYCitZmYQxJY1C4aDBZj9YH4jYbp7TcYiqlG/drRVY6WthOcN6wYUoVzLfTWLrxMB3W/3Tl/s3S5fKGCsXSTTUhC/UTpGpUlgMdGzbDUk6QT1hPLnK3/zvMN7knKt/MPXTVthvnQ13Lsg/JgQARIwSRVdQRpffBoIOI1kAwXhJwKxAwJwEoVfAcwCaDSivWsDiNhcZSY0jdntbCdoyDid5gdgGA+xAFhEBeqGBBxYwiR66lJfQASaMJIDX6lL0KUYN3puam+7nuNRe+wq0bznbsqWVdoWFta5gtm5Zu340t27XsHT3etG3L4O4Rhr5eNTdpioeBxnIjWta0bICxy7SWlu2eWgZz929a1m462T+c1lR+bPf/gIHWGSKdTKlAggIn0x6Q+vV0XQiGzWDuoeRpGVp2bNqNT9vjE39bdjwemy9ALD8b8QtY9ED99qob83TCcY3nyoTfGc/GoM3H+Jyh3x6n+vKd+RfFhcrXDqNp2VqWbty/ufqfYV3fT8sJxTiVW7hdCPrb5+dfGLx+PXiY5/WbX2bgDc399Fhd/BlZmCmevC00912E6lvWF9RTLNNyejlAifd/e/FtmOeX3zhWX4WGioTOJp/E/THbZxy14UA30nJpAzQ+/GWZhvNdvDD9e8ong1/Gezy+bVrWDbA/PV5o361lebyjn2CYe7qL03BqlTtxzc62crjka7nowSU1Px5oLee7OB+21fzObJx4ezxuv/XDx+asKN9RPzyLSbSkIDhvZApojDcJs0tcKM6T0c4lG62R4Lw20YH3CcgjFzJwMoEb+DPEZKGeYKWbEzu+qVr5Qkm4EQ69iZi8sl6hCErlYChlj0JH452I3HHJrQ4iJadz5BQpRItepOQ/oSQQjLAJU9DBogsUpNZWknZWRCJw0ZPXycVgUhIpKiIyMmoDAhzprK5KIl34UEg+TvmXu/2ecHvwAP3hstP7haimeVtwT30/3VCqPKocneaazkvxdQNNh1rWij//NS2LC0GhFwKz5XzrBD99161lWh5riVWHlLoLqeZaYHSh/Ha3Yah1sbt5uhTn7kYeN9AFlj2dm8pHO8cG+LlTnf3/wN+2bKuP1xrJ8VhHpXgPy7Zj5xJgO2Y8IpISyiZ0MjkVBY9SOCdRJsr5w3GrYQ+nfsd2TNzxO84aBku87x7oAyIkL22U0eksDRoJJCMkb5OlCFLbGHO2wTibA0guwHorCBGlB25cJH0lgrbuCoCcUQFR52gEz0DcJXSW5+wF1stqdA8LpXNdvCzgvx7WMg3V5bWKIdvssjYcLElInPNE4FDWSTAjZY1WJ0VZaUckMAMa9BqTSg48V/i/GAnLQtTcbDrF3l1Cuiuw3O1/rmo1Q7m/adn0QEsPjy17WfNaKZsdOlLZgvZRKA4GI/c8KR1RgxcqG1KGYnIaQaFNTkRto9EZYvhEzROpYMhl47VTOWdUQD4HJ9C6kHl2yqC1WkqRrUURJTrPtVGe8+hzEtettvpXhsevqLtruUjLvEzpVI6vSfEypVs8dH35ynp8/sZv0uOXtn+IHl+Dvn2nMZR9DkP4TH3ezHbyj9Pn5jVOfJ2B+3dx5YO0/dpMfh4+tu71+cfhw/h+U4X08UPxhyOMDBYiqZAyoFImeGGS4gq45y5YKZTzUemQA8XgE9cWrcRAgbjnGUF8QfNjnzOg3F7R/3JUcSkLtMgVCADkGDElEbLKjpMFinw78nKbvLBcU65nd4EeRUCflNOfaFvWBe2MdqiVUUEiJIs2EHCvuYyYjVFJYcCoRDDglHSIpKXiEUA6J58PvYq/Pqo8h/fa0PLHTyb/p8pf//8bAAD//9cNtgyaEgAA
    format: MQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T10:08:43Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:data: {}
          f:format: {}
        f:type: {}
      manager: compatibility.test
      operation: Update
      time: "2026-12-25T10:08:43Z"
    name: plan
    namespace: mailbox
    resourceVersion: "229"
    uid: 4a4fa53c-c73a-47b7-921e-ad4e41650464
  type: capstan.dev/document
