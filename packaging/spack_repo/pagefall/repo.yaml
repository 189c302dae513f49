repo:
  namespace: pagefall
  api: v2.0
