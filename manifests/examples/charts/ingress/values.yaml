domain: ""
replicas: 1
