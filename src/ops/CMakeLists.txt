hiwater_layer(ops INCLUDES base record probe launch measure trace bench job formats history judge
                           report)
