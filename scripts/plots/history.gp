# Times since each case was first tuned. $data has a run of lines for each case: seconds since 1970, time as a multiple
# of the first, and 0 for a sweep, 1 for a regression run, 2 if that found it slower, 3 if wrong or gone.

stats $data using 1:2 name 'all' nooutput
span = max(all_max_x - all_min_x, 60)
day = 24 * 60 * 60
set xrange [all_min_x - span * 0.05 : all_min_x + span * 1.05]
set xtics time
set format x span < 600 ? '%H:%M:%S' : span < 2 * day ? '%d %b %H:%M' : span < 300 * day ? '%d %b' : '%b %Y' timedate
set xtics font ',11'
set xlabel 'UTC'
set yrange [min(all_min_y, 0.95) - 0.03 : max(all_max_y, 1.05) * 1.04]
set ylabel (modelled ? 'modelled time' : 'time') . ' over the first'
set format y '%.2f'

only(kind) = $3 == kind ? $2 : NaN

plot $data using 1:2 with lines linecolor rgb '#aab4be' dashtype dashes notitle, \
    $data using 1:(only(1)) with points pointtype shape(1) pointsize 0.4 linecolor rgb muted title 'regress', \
    $data using 1:(only(0)) with points pointtype shape(2) pointsize 0.6 linecolor rgb colour(1) title 'sweep', \
    $data using 1:(only(2)) with points pointtype shape(3) linewidth 2 linecolor rgb alarm title 'slower', \
    $data using 1:(only(3)) with points pointtype 2 pointsize 1.4 linewidth 3 linecolor rgb alarm title 'wrong or gone'
