# The best time for each pair of two params' values. $data: column, row, time as a multiple of the best, or 0 if every
# variant there failed. `columns` and `names` hold the values, and `across` and `down` name the params.

stats $data using 3 name 'times' nooutput
eval name_rows
set lmargin widest * 0.85 + 6
set xrange [0.5 : |columns| + 0.5]
set yrange [0.5 : |names| + 0.5]
unset xtics
set bmargin 3.2
do for [i = 1 : |columns|] { set label columns[i] at first i, graph 0 center offset 0, -0.8 textcolor rgb ink }
set label across at graph 0.5, 0 center offset 0, -2.1 textcolor rgb ink
set label down at screen 0, graph 0.5 center rotate offset 2.5, 0 textcolor rgb ink
unset grid
unset border
unset key

set palette defined (0 '#08457e', 0.2 '#2f7fbd', 0.5 '#9ecae1', 1 '#f3f7fb')
last = min(max(times_max, 1.1), 3)
set cbrange [1 : last]
set format cb '%.2f'
set cblabel 'time over the best' textcolor rgb ink
set style fill solid 1 border rgb 'white'

size = |columns| > 12 ? ',9' : ',12'
figure(time) = time == 0 ? 'failed' : time < 10 ? sprintf('%.2f', time) : sprintf('%.0f', time)
is_dark(time) = time > 0 && time < 1 + 0.3 * (last - 1)

plot $data using 1:2:(0.5):(0.5):($3 > 0 ? $3 : last) with boxxyerror fillcolor palette, \
    $data using 1:2:(figure($3)):($3 == 0 ? 0xc62828 : is_dark($3) ? 0xffffff : 0x1f2933) \
        with labels font size textcolor rgb variable
