# Errors against the tolerance. $data has a row for each of `names`: row, the worst error of a variant that passed, and
# the least of one that was wrong. The axis ends at `last`, and a larger error is drawn there with its value.

eval name_rows
last = any_wrong ? 2 : 1.2
set xrange [0 : last]
set xlabel 'largest error as a share of its tolerance'
set arrow from 1, graph 0 to 1, graph 1 nohead linecolor rgb ink linewidth 1.5 front
set label 'tolerance' at 1, graph 1 center offset 0, 0.5 font ',12' textcolor rgb ink
set style fill solid 1 noborder

plot $data using ($2 / 2):1:($2 / 2):(0.3) with boxxyerror linecolor rgb colour(1) title 'worst that passed', \
    $data using (0):1:(sprintf('%.2f', $2)):($2 > last / 12 ? 0xffffff : 0x1f2933) \
        with labels left offset 0.5, 0 textcolor rgb variable notitle, \
    $data using ($3 > last ? last : NaN):1:($3 < 1e6 ? sprintf('%.0f', $3) : 'far beyond') \
        with labels right offset -1.2, 0 textcolor rgb alarm notitle, \
    $data using ($3 > last ? last : $3):1 with points pointtype 2 linewidth 2 linecolor rgb alarm \
        title (any_wrong ? 'nearest that was wrong' : '')
