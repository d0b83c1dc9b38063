# A vehicle, pedestrian or other object at one instant, in the frame of the message that holds it.

int64 id
string kind            # "vehicle" (a car), "truck", "bus", "motorcycle", "bicycle", "pedestrian"
                       # or "obstacle"; others count as "obstacle"
float64 x              # m, of its centre
float64 y              # m
float64 heading        # rad, anticlockwise from the x axis
float64 speed          # m/s, along the heading
float64 acceleration   # m/s^2, along the heading, as a mean over the last step
float64 curvature      # 1/m, positive to the left, as a mean over the last step
float64 length         # m
float64 width          # m
