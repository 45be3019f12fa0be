library_deps += dependency('libdeflate')
