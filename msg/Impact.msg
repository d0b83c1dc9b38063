# How two road users collided.

int64 struck      # the one that moved less toward the contact
string point      # the zone of its outline that was hit
float64 speed     # m/s, relative
float64 angle     # rad, between their headings
int32 speed_bin   # with point and angle_bin, the collision's class
int32 angle_bin
