# Apollo 7, as the DoppelTest branch of YuqiHuai/BaiduApollo has it.
# Paths are those inside the container, where the checkout is /apollo.
placement: pose

needs:
  - /apollo/bazel-bin/cyber/mainboard
  - /apollo/bazel-bin/modules/routing/librouting_component.so
  - /apollo/bazel-bin/modules/prediction/libprediction_component.so
  - /apollo/bazel-bin/modules/planning/libplanning_component.so
  - /apollo/bazel-bin/modules/sim_control/sim_control_main
  - /apollo/bazel-bin/modules/contrib/cyber_bridge/cyber_bridge

modules:
  routing: mainboard -d /apollo/modules/routing/dag/routing.dag
  prediction: mainboard -d /apollo/modules/prediction/dag/prediction.dag
  planning: mainboard -d /apollo/modules/planning/dag/planning.dag
  sim_control: /apollo/bazel-bin/modules/sim_control/sim_control_main
  bridge: /apollo/bazel-bin/modules/contrib/cyber_bridge/cyber_bridge
