# The roofline. $data has a block for each of `names`: operations per byte, TFLOP/s. The roofs are `bandwidth`, in TB/s,
# and `peak`, in TFLOP/s.

stats $data using 1:2 name 'all' nooutput
ridge = peak / bandwidth
left = min(all_min_x, ridge) / 2
right = max(all_max_x, ridge) * 4
roof(x) = x < ridge ? x * bandwidth : peak

set logscale xy
set xrange [left : right]
set yrange [min(all_min_y, roof(left)) / 1.5 : max(all_max_y, peak) * 2]
set format xy '%g'
set xlabel 'operations per byte'
set ylabel (modelled ? 'modelled ' : '') . 'TFLOP/s'
set samples 400
set key width -widest / 5
set label sprintf('f32 without tensor cores, %.1f TFLOP/s', peak) at right, peak right offset -0.5, 0.7 \
    font ',12' textcolor rgb ink

plot roof(x) linecolor rgb ink linewidth 1.5 title sprintf('limit at %.2f TB/s', bandwidth), \
    for [i = 1 : |names|] $data index i - 1 using 1:2 with points \
        linecolor rgb colour(i) linewidth 1.3 pointtype shape(i) pointsize 0.7 title names[i]
