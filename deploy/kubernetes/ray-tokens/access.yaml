apiVersion: v1
kind: ServiceAccount
metadata:
  name: ray
---
# Its pods may ask for reviews. This has no namespace, so each installation needs another name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ray-reviews-default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
  - {kind: ServiceAccount, name: ray, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ray-user
rules:
  - {apiGroups: [ray.io], resources: [rayclusters], resourceNames: [ray], verbs: ["ray:write"]}
---
# Add the people who may use the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ray-users
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ray-user}
subjects:
  - {kind: ServiceAccount, name: ray, namespace: default}
