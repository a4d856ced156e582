"""In Abaqus/CAE, importing this gives `mdb` the methods of all modules. The stand-in has them."""
