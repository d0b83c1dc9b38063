# Apollo 7 and 8. Every instance has the checkout at /apollo.
needs:
  - /apollo/bazel-bin/cyber/mainboard
  - /apollo/bazel-bin/modules/routing/librouting_component.so
  - /apollo/bazel-bin/modules/prediction/libprediction_component.so
  - /apollo/bazel-bin/modules/planning/libplanning_component.so
  - /apollo/bazel-bin/modules/contrib/cyber_bridge/cyber_bridge

modules:
  routing: mainboard -d /apollo/modules/routing/dag/routing.dag
  prediction: mainboard -d /apollo/modules/prediction/dag/prediction.dag
  planning: mainboard -d /apollo/modules/planning/dag/planning.dag
  bridge: /apollo/bazel-bin/modules/contrib/cyber_bridge/cyber_bridge
