export default { type: jsPsychSynthDichotic };
