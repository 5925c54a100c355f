# What became of the variants. $data has a row for each of `names`: row, count, and 0 if ok, 1 if skipped, else 2.

stats $data using 2 name 'counts' nooutput
eval name_rows
set xrange [0 : counts_max * 1.15]
set border 2
unset xtics
unset grid
unset key
set bmargin 1
set style fill solid 1 noborder

plot $data using ($2 / 2):1:($2 / 2):(0.33):($3 == 0 ? 0x0072b2 : $3 == 1 ? 0x9aa5b1 : 0xc62828) \
        with boxxyerror linecolor rgb variable, \
    $data using 2:1:(sprintf('%.0f', $2)) with labels left offset 0.5, 0 textcolor rgb ink
