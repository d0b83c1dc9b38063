# Apollo 9 and 10, where routing requests go through Apollo's old-routing adapter.
# Every instance has the checkout at /apollo.
needs:
  - /apollo/bazel-bin/cyber/mainboard
  - /apollo/bazel-bin/modules/external_command/old_routing_adapter/libold_routing_adapter.so
  - /apollo/bazel-bin/modules/external_command/process_component/libexternal_command_process_component.so
  - /apollo/bazel-bin/modules/prediction/libprediction_component.so
  - /apollo/bazel-bin/modules/planning/planning_component/libplanning_component.so
  - /apollo/bazel-bin/modules/contrib/cyber_bridge/cyber_bridge

modules:
  routing: mainboard -d /apollo/modules/external_command/process_component/dag/external_command_process.dag
  routing_adapter: mainboard -d /apollo/modules/external_command/old_routing_adapter/dag/old_routing_adapter.dag
  prediction: mainboard -d /apollo/modules/prediction/dag/prediction.dag
  planning: mainboard -d /apollo/modules/planning/planning_component/dag/planning.dag
  bridge: /apollo/bazel-bin/modules/contrib/cyber_bridge/cyber_bridge
