subdir('builder')
subdir('unit')
